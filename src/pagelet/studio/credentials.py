"""Keeps each site's headers and secrets apart, since one studio may visit several sites."""

from collections.abc import Mapping
from dataclasses import replace

from pagelet.api.session import with_basic_login
from pagelet.api.site import Site
from pagelet.wrapper.entry import Entry


class Credentials:
    """Those given at launch belong to the first site that is opened."""

    def __init__(self, launched: Site) -> None:
        self._common = replace(launched.settings, headers={}, secrets={})
        self._by_hosts = {launched.hosts: launched.settings}

    def site_for(self, entry: Entry, secrets: Mapping[str, str] | None = None) -> Site:
        """The entry with the settings of its own hosts, and these further secrets."""
        wanted = Site(entry, self._common).hosts
        own = (settings for hosts, settings in self._by_hosts.items() if wanted and (wanted <= hosts or not hosts))
        settings = next(own, self._common)
        return with_basic_login(Site(entry, replace(settings, secrets={**settings.secrets, **(secrets or {})})))

    def remember(self, site: Site) -> None:
        """Keeps the secrets of a site that has opened. The next entry may be a URL that names one of them."""
        if site.hosts:
            settings = replace(site.settings, secrets={**site.settings.secrets, **site.mask.sent})
            others = {hosts: kept for hosts, kept in self._by_hosts.items() if hosts and hosts != site.hosts}
            self._by_hosts = {site.hosts: settings} | others
