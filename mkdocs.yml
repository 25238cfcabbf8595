site_name: fewterms
site_description: Turn a table into a short formula, in its own columns and units.

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

nav:
  - Home: index.md
  - Start:
      - Tutorial: tutorial.md
      - Choosing a method: choosing.md
  - Steer:
      - Your own formula: forms.md
      - Constraints: constraints.md
      - Losses: losses.md
      - Long runs: long-runs.md
  - Judge:
      - Uncertainty: uncertainty.md
      - Comparing methods: compare.md
      - The report: report.md
  - Use:
      - Exports: exports.md
      - Microbial growth: growth.md
  - Reference:
      - Command line: command-line.md
      - Tables: tables.md
      - API: api.md
      - The model file: model-file.md
      - The product-unit paper: product-unit-paper.md
      - The RBF paper: rbf-paper.md
      - Benchmarks: benchmarks.md
  - Develop:
      - Architecture: architecture.md
      - The search: search.md
      - Contributing: contributing.md

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            members: false
