"""Accuracy and CPU time of `pagelet.content`, beside trafilatura.

    python benchmarks/content.py [CORPUS]

CORPUS has a folder for each site, with its pages and a `case.json` whose `pages` each give a `file` and its true
`text`, and perhaps a `url` and an `encoding`. Without it, the sites are generated.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

import trafilatura

import pagelet
from pagelet.content_extraction import terms

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.templated import generate


def saved_sites(corpus):
    for case in sorted(corpus.glob("*/case.json")):
        pages = json.loads(case.read_bytes())["pages"]
        yield [page | {"body": (case.parent / page["file"]).read_bytes()} for page in pages]


def generated_sites():
    for seed in range(40):
        yield [{"body": made.page.body, "text": " ".join(made.own)} for made in generate(seed, seed % 4 + 1)]


def opened(site):
    return [pagelet.Page(page["body"], page.get("url"), page.get("encoding")) for page in site]


READERS = {
    "pagelet": lambda site: pagelet.content(opened(site)),
    "pagelet, each page alone": lambda site: [pagelet.content([page])[0] for page in opened(site)],
    "the paper's method, matching only": lambda site: pagelet.content(opened(site), method="paper", threshold=1),
    "the paper's method, cosine 0.7": lambda site: pagelet.content(opened(site), method="paper"),
    f"trafilatura {trafilatura.__version__}": lambda site: [
        trafilatura.extract(page["body"], include_comments=False) or "" for page in site
    ],
}


def accuracy(text, truth):
    """F1, precision and recall over terms."""
    got, wanted = Counter(terms(text)), Counter(terms(truth))
    common = (got & wanted).total()
    return 2 * common / (got.total() + wanted.total() or 1), common / (got.total() or 1), common / (wanted.total() or 1)


def means(rows):
    return [fmean(column) for column in zip(*rows, strict=True)]


def main():
    sites = list(saved_sites(Path(sys.argv[1])) if sys.argv[1:] else generated_sites())
    seconds, scores = Counter(), {name: [] for name in READERS}
    for read in READERS.values():
        read(sites[0])  # Imports are not timed.
    for site in sites:
        for name, read in READERS.items():
            start = time.process_time()
            texts = read(site)
            seconds[name] += time.process_time() - start
            scores[name].append(means(map(accuracy, texts, [page["text"] for page in site])))
    pages, peer = sum(map(len, sites)), seconds[list(READERS)[-1]]
    print(f"{len(sites)} sites, {pages} pages\n")
    print("| Reader | F1 | Precision | Recall | ms a page | Speed |\n|---|---|---|---|---|---|")
    for name in READERS:
        figures = " | ".join(f"{figure:.3f}" for figure in means(scores[name]))
        print(f"| {name} | {figures} | {1000 * seconds[name] / pages:.1f} | {peer / seconds[name]:.1f}× |")


if __name__ == "__main__":
    main()
