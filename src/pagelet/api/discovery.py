"""Making wrappers with no examples."""

from collections.abc import Iterable

from pagelet.api.wrapper import Wrapper
from pagelet.discovery.boxes import box_of
from pagelet.discovery.lessons import learn_list
from pagelet.discovery.ranking import Novelty, ranked_lists
from pagelet.discovery.tables import table_of
from pagelet.errors import LearningError
from pagelet.learning.finishing import Wishes, finish
from pagelet.learning.learner import RECORD
from pagelet.page import Page
from pagelet.page.outline import Outline
from pagelet.wrapper.blueprint import FORMAT, Blueprint
from pagelet.wrapper.catalog import Catalog, Chain
from pagelet.wrapper.entry import Entry
from pagelet.wrapper.extraction import Extractor


def discover(pages: Iterable[Page], choice: int = 1) -> Wrapper:
    """Find the records on these pages."""
    pages = list(pages)
    outlines = [Outline(page) for page in pages]
    boxes = [box_of(outline) for outline in outlines]
    lists = ranked_lists(boxes, Novelty(boxes))[choice - 1 :]
    if not lists or not (node := learn_list(table_of(lists[0].records), lists[0].records, outlines)):
        raise LearningError("there is no list of records here. Give an example to `pagelet learn`.")
    catalog = Catalog(records=RECORD, children=(Chain(children=(node,)),))
    extractor = Extractor(catalog)
    catalog, notes = finish(catalog, [record for page in pages for record in extractor.extract(page)], Wishes())
    entry = Entry(sources=(pages[0].url,) if pages[0].url else ())
    return Wrapper(Blueprint(format=FORMAT, entry=entry, catalog=catalog), notes=notes)
