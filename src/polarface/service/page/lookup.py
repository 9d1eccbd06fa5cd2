"""People and photos as the page names them. Names that a reader would take for one are one."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from pydantic import BaseModel

from polarface.enrolment.names import checked_name
from polarface.enrolment.results import EnrolledPhoto
from polarface.errors import UsageError
from polarface.recognizer import Recognizer
from polarface.service.failures import Code, RequestError
from polarface.service.pictures import thumbnail

# Only these marks: in other scripts, such as kana and Devanagari, a mark makes another letter.
_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKED = str.maketrans("\u0111\u0131\u0142\u00f8", "dilo")  # which Unicode does not decompose


class Person(BaseModel):
    """Whom the user chose. Only `new` makes a person, so no late request brings one back."""

    name: str
    new: bool = False

    def checked(self, recognizer: Recognizer, without: str | None = None) -> str:
        """Return the name to store, or raise. A new one may resemble only the name `without`."""
        if not self.new:
            photos_of(recognizer, self.name)
            return self.name
        name = checked_name(" ".join(self.name.split()))
        if taken := namesake(name, (each for each in recognizer.people() if each != without)):
            message = f"{taken} is in the gallery already. Choose them, or another name."
            raise RequestError(Code.SUBJECT_EXISTS, message)
        return name


def folded(text: str) -> str:
    """Return a text without case, accents, underscores or extra spaces."""
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_STROKED)
    return " ".join(unicodedata.normalize("NFC", letters).replace("_", " ").split())


def namesake(name: str, names: Iterable[str]) -> str | None:
    wanted = folded(name)
    return next((each for each in names if folded(each) == wanted), None)


def matching(names: Iterable[str], search: str) -> list[str]:
    """Return the names that contain the text, in alphabetical order."""
    wanted = folded(search)
    return [name for key, name in sorted((folded(n), n) for n in names) if wanted in key]


def cover(recognizer: Recognizer, name: str) -> str | None:
    """Return the thumbnail of a person's first photo."""
    with suppress(UsageError):  # removed meanwhile
        for photo in recognizer.photos(name, limit=1):
            return thumbnail(recognizer.picture(photo.id))
    return None


def photos_of(recognizer: Recognizer, name: str) -> list[EnrolledPhoto]:
    try:
        return recognizer.photos(name)
    except UsageError as error:
        raise gone(name) from error


def gone(name: str) -> RequestError:
    return RequestError(Code.SUBJECT_NOT_FOUND, f"{name} is no longer in the gallery.")


def stored_photo(recognizer: Recognizer, id: str) -> EnrolledPhoto:
    """Only a stored id may go on to `move` and `remove`, which would take other text as a path."""
    if photo := recognizer.photo(id):
        return photo
    raise RequestError(Code.EXAMPLE_NOT_FOUND, "This photo is no longer in the gallery.")


def archive_state(recognizer: Recognizer) -> dict[str, str | None]:
    sightings = recognizer.sightings
    return {"sightings": str(sightings.revision()) if sightings.exists() else None}


def state_of(recognizer: Recognizer) -> dict[str, str | int]:
    """The revision is text, because it has more digits than JavaScript's numbers."""
    with recognizer.store.reading() as catalogue:
        return {"revision": str(catalogue.state.revision), "people": catalogue.state.names}
