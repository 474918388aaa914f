"""MkDocs hooks. They add the README, changes, examples and public names to the site."""

import ast
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
TITLES = {
    "screening": "Screener and its results",
    "classifiers": "Classifiers",
    "estimation": "Distributions and priors",
    "network": "Networks",
    "spark": "Spark",
    "general": "Files, decisions and errors",
}
# They open their pages.
FIRST = "Screener", "BayesianNetwork", "NaiveBayes", "Gaussian"


def on_files(files: Files, config: Any) -> Files:
    pages = {
        page: (ROOT / name).read_text("utf-8").replace("](docs/", "](")
        for page, name in {"index.md": "README.md", "CHANGELOG.md": "CHANGELOG.md"}.items()
    }
    for path in ROOT.glob("examples/*.py"):
        code = path.read_text("utf-8")
        pages[f"examples/{path.stem}.md"] = f"# {path.name}\n\n```python\n{code}```\n"
    for part, names in _public_names().items():
        names.sort(key=lambda name: name.rpartition(".")[2] not in FIRST)
        entries = (f"::: {name}" for name in names)
        pages[f"api/{part}.md"] = "\n\n".join([f"# {TITLES[part]}", *entries])
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    return re.sub(r"\.\./(examples/\w+)\.py\)", r"\1.md)", markdown)


def _public_names() -> dict[str, list[str]]:
    """Each under its part of the package, with its module."""
    names = defaultdict(list)
    for index in ("__init__.pyi", "spark/__init__.py"):
        for line in ast.parse((ROOT / "python/bayesift" / index).read_bytes()).body:
            if isinstance(line, ast.ImportFrom) and (line.module or "").startswith("bayesift."):
                part = str(line.module).split(".")[1]
                own = (f"{line.module}.{alias.name}" for alias in line.names)
                names[part if part in TITLES else "general"].extend(own)
    return names
