"""Serialises runs for the browser, and writes the commands that do the same in a terminal."""

import shlex
from collections.abc import Iterable
from typing import Any

from pagelet import Settings
from pagelet.api.site import Site
from pagelet.formats.reports.describe import one_line
from pagelet.page.urls import is_web
from pagelet.studio.runs.background_run import BackgroundRun
from pagelet.studio.session import StudioSession
from pagelet.wrapper.catalog import Record
from pagelet.wrapper.entry import FROM_ENVIRONMENT, variable_for, variable_in

LONGEST_CELL = 300
MAX_FAULTS = 50

View = dict[str, Any]


def runs_view(session: StudioSession) -> View:
    """The latest run and, unless that is complete, the last one that was."""
    run, earlier = session.running, session.last_complete
    return {
        "run": run and _run(session, run),
        "lastComplete": _run(session, earlier) if earlier and run and run.state != "complete" else None,
        "command": _extract_command(session, run.options if run and run.snapshot == session.snapshot else []),
    }


def _run(session: StudioSession, run: BackgroundRun) -> View:
    report, names = run.report, [field.name for field in run.schema.record.fields]
    urls = [record.get("_url") for record in run.preview]
    relative = session.scratch.relative
    faults = [
        {
            "page": relative(skip.url),
            "url": skip.url if is_web(skip.url) else None,
            "reason": relative(f"{skip.reason}. {skip.advice}".strip()),
            "rows": [index for index, url in enumerate(urls) if skip.kind == "page" and url == relative(skip.url)],
        }
        for skip in report.skipped[:MAX_FAULTS]
    ]
    return {
        "state": run.state,
        "isCurrent": run.snapshot == session.snapshot,
        "records": run.count,
        "total": report.total,
        "pages": report.pages,
        "searches": report.searches,
        "files": report.files + report.unchanged_files,
        "seconds": run.seconds,
        "error": relative(run.error),
        "evidence": report.grounds if report.complete else "",
        "faults": faults,
        "moreFaults": len(report.skipped) - len(faults),
        "notes": relative(report.notes),
        "names": names,
        "rows": [cells(record, names) for record in run.preview],
    }


def cells(record: Record, names: list[str]) -> list[str | None]:
    return [one_line(record.get(name))[:LONGEST_CELL] or None for name in names]


def _extract_command(session: StudioSession, options: list[str]) -> str:
    sources = session.entry.sources if session.entry_to_save is not session.entry else ()
    pages = ["PAGES"] if session.is_uploaded else sources
    return command(session.site, "extract", session.file_name, *pages, *options, "-o", "records.csv")


def repeated(flag: str, values: Iterable[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]


def command(site: Site, verb: str, file: str, *options: str) -> str:
    """The command line that runs a wrapper file with the site's settings. It names variables in place of secrets."""
    settings, defaults = site.settings, Settings()
    words = ["pagelet", verb, f"./{file}" if file.startswith("-") else file, *options]
    words += ["--ignore-robots"] * (not settings.obey_robots)
    words += repeated("--allow-host", settings.allow_hosts)
    words += repeated("--header", (f"{name}: {FROM_ENVIRONMENT}{variable_for(name)}" for name in settings.headers))
    for option in ("cookies", "concurrency", "delay", "timeout", "retries", "max_wait", "max_bytes", "max_redirects"):
        if (value := getattr(settings, option)) != getattr(defaults, option):
            words += [f"--{option.replace('_', '-')}", str(value)]
    variables = [*map(variable_in, site.entry.login.values()), *site.mask.sent, *map(variable_for, settings.headers)]
    variables += ["ALL_PROXY"] * bool(settings.proxy)
    return "".join(f"{variable}=… " for variable in dict.fromkeys(variables) if variable) + shlex.join(words)
