site_name: protassay
theme:
  name: readthedocs
  highlightjs: false
use_directory_urls: false
hooks: [scripts/python_reference.py]
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Overview: index.md
  - tutorial.md
  - evaluating.md
  - predictions.md
  - probes.md
  - prompts.md
  - comparing.md
  - checking.md
  - python.md
  - tasks.md
  - regression.md
  - pairs.md
  - metrics.md
  - verdicts.md
  - case-studies.md
  - leakage.md
  - search.md
  - remote.md
  - building.md
  - genome.md
  - pages.md
  - retrieval.md
  - questions.md
  - training.md
  - curves.md
  - cluster.md
  - data.md
  - run-folders.md
  - reference.md
  - glossary.md
  - benchmarks.md
  - development.md
  - CHANGELOG.md
