site_name: pagelet
site_description: A web scraper that learns from examples
site_dir: build/site
exclude_docs: "*.py"

nav:
  - Recipes: index.md
  - Guide:
      - learning.md
      - studio.md
      - sites.md
      - json.md
      - crawling.md
      - completeness.md
      - output.md
      - changes.md
      - watching.md
      - maintenance.md
      - content.md
      - api.md
      - integrations.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - rules.md
      - wrapper.md
      - benchmarks.md
      - architecture.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # The default fonts come from another host.
  features: [navigation.footer, navigation.sections, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

markdown_extensions:
  - attr_list
  - mkdocs-click
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/reference/field_comments.py]
            filters: ["!^_", "^__init__$"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
