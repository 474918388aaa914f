site_name: bayesift
strict: true
# So that the site opens from the disk, and fetches nothing.
use_directory_urls: false
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
extra_css: [site.css]
hooks: [docs/site.py]
exclude_docs: "*.py"
not_in_nav: examples/*
validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            docstring_section_style: list
            extensions: [griffe_inherited_docstrings, docs/signatures.py]
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_overloads: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Overview: index.md
  - Tutorials:
      - Screening: tutorials/screening.md
      - tutorials/textbook.md
      - tutorials/diagnosis.md
  - Screening: [screening.md, labels.md, nightly.md, text.md, farms.md, warehouse.md, sign-up.md, scale.md]
  - Classifiers: [classifiers.md, dependent-columns.md, estimation.md, scikit-learn.md]
  - Belief networks: [networks.md, learning.md, over-time.md, pgmpy.md]
  - Functions and classes:
      - api/screening.md
      - api/classifiers.md
      - api/estimation.md
      - api/network.md
      - api/spark.md
      - api/general.md
  - Reference:
      - reference/commands.md
      - reference/input-files.md
      - reference/columns.md
      - reference/spec.md
      - reference/expressions.md
      - reference/results.md
      - reference/sql.md
      - reference/classifiers.md
      - reference/inference.md
      - reference/network-files.md
      - reference/file-format.md
      - reference/methods.md
      - reference/limits.md
  - The project: [performance.md, architecture.md, CHANGELOG.md]
