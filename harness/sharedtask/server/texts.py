"""The organiser's Markdown pages, and the pictures that they link. No other file is served."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from django.utils.text import slugify
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from sharedtask.files import digest
from sharedtask.phases.settings import PICTURES
from sharedtask.server.live import schedule, stamps

# HTML in a file stays text.
_markdown = MarkdownIt("js-default")


@dataclass(frozen=True)
class Page:
    title: str
    """Its first heading, or else the name of its file."""
    html: Markup
    """Without that heading, where it opens the file."""
    pictures: dict[str, Path]
    """By their addresses."""


def picture_address(path: Path) -> str:
    root = schedule().campaign.root.resolve()
    return f"/pictures/{digest(str(path.relative_to(root)))[:16]}/{quote(path.name)}"


def _picture(path: Path) -> Path | None:
    campaign, path = schedule().campaign, path.resolve()
    private = (campaign.runs, campaign.root.resolve() / "server")
    inside = path.is_relative_to(campaign.root.resolve()) and not any(map(path.is_relative_to, private))
    return path if inside and path.suffix.lower() in PICTURES and path.is_file() else None


def _slugs() -> dict[str, Path]:
    current, found = schedule(), dict[str, Path]()
    for number, written in enumerate(current.site.pages, 1):
        slug = slugify(Path(written).stem) or "page"
        found[f"{slug}-{number}" if slug in found else slug] = current.campaign.root / written
    return found


def _mend_links(tokens: list[Token], folder: Path) -> dict[str, Path]:
    pictures = {}
    pages = {path.resolve(): f"/pages/{slug}" for slug, path in _slugs().items()}
    for token in (child for block in tokens for child in block.children or ()):
        key = "src" if token.type == "image" else "href"
        address = urlsplit(str(token.attrGet(key) or ""))
        if address.scheme or address.netloc or not address.path or "\0" in unquote(address.path):
            continue
        path = folder / unquote(address.path)
        if picture := _picture(path):
            pictures[picture_address(picture)] = picture
            token.attrSet(key, picture_address(picture))
        elif path.resolve() in pages:
            token.attrSet(key, pages[path.resolve()])
    return pictures


def _render(tokens: list[Token]) -> Markup:
    """The page around it has the one first-level heading."""
    headings = [token for token in tokens if token.type.startswith("heading_")]
    shift = 2 - min((int(token.tag[1]) for token in headings), default=2)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) + shift, 6)}"
    html = _markdown.renderer.render(tokens, _markdown.options, {})
    return Markup(
        html.replace("<table>", '<div class="scroll" tabindex="0"><table>').replace(
            "</table>", "</table></div>"
        )
    )


def from_markdown(text: str) -> Markup:
    return _render(_markdown.parse(text))


@lru_cache(maxsize=256)
def _page(path: Path, stamp: object) -> Page:
    tokens = _markdown.parse(path.read_text(encoding="utf-8-sig", errors="replace"))
    first = next((place for place, token in enumerate(tokens) if token.type == "heading_open"), None)
    title = path.stem
    if first is not None:
        title = "".join(child.content for child in tokens[first + 1].children or ()) or title
    if first == 0:
        tokens = tokens[3:]
    pictures = _mend_links(tokens, path.parent)
    return Page(title, _render(tokens), pictures)


def page_at(path: Path) -> Page | None:
    # A picture may arrive after the page that links it.
    folders = [path.parent, *(each for each in path.parent.glob("*") if each.suffix == "")]
    return _page(path, (schedule(), *stamps([path, *folders]))) if path.is_file() else None


def _named(written: str | None) -> Page | None:
    return page_at(schedule().campaign.root / written) if written else None


def about() -> Page | None:
    return _named(schedule().site.about)


def terms() -> Page | None:
    return _named(schedule().site.terms)


def menu() -> dict[str, Page]:
    return {slug: page for slug, path in _slugs().items() if (page := page_at(path))}


def logo() -> Path | None:
    current = schedule()
    return _picture(current.campaign.root / current.site.logo) if current.site.logo else None


def picture_at(address: str) -> Path | None:
    of_tasks = {table.track.task.page for table in schedule().tables.values()}
    pages = [about(), terms(), *menu().values(), *map(page_at, of_tasks)]
    found = {address: path for page in pages if page for address, path in page.pictures.items()}
    if own := logo():
        found[picture_address(own)] = own
    return found.get(address)
