"""Subjects: CompreFace's word for people."""

from collections.abc import Sequence

from fastapi import APIRouter
from starlette.convertors import PathConvertor, register_url_convertor

from polarface.enrolment.names import canonical, fault_in
from polarface.recognizer import Recognizer
from polarface.service.compreface import schemas
from polarface.service.context import EDIT, LISTING, Shared
from polarface.service.failures import Code, RequestError

_REMOVED_AT_ONCE = 25  # people in a commit; recognition goes on between commits


class _AnyText(PathConvertor):
    regex = r"[\s\S]*"  # "path" would drop a last newline, and so name somebody else


register_url_convertor("text", _AnyText())
router = APIRouter(prefix="/recognition/subjects", tags=["Subjects"])


@router.get("", dependencies=LISTING)
def list_subjects(service: Shared) -> schemas.Subjects:
    return schemas.Subjects(subjects=list(service.recognizer.people()))


@router.post("", dependencies=EDIT, status_code=201)
def add_subject(service: Shared, body: schemas.Subject) -> schemas.Subject:
    known = find_subject(service.recognizer, body.subject)
    if known or not service.recognizer.add_person(body.subject):
        raise RequestError(Code.SUBJECT_EXISTS, f'"{known or body.subject}" is a subject already.')
    return schemas.Subject(subject=canonical(body.subject))


@router.put("/{subject:text}", dependencies=EDIT)
def rename_subject(service: Shared, subject: str, body: schemas.Subject) -> schemas.Updated:
    """If the new name is taken, the two are merged."""
    old = _existing(service.recognizer, subject)
    taken = find_subject(service.recognizer, body.subject)
    new = taken if taken and taken != old else canonical(body.subject)
    if new != old:
        service.recognizer.rename(old, new, merge=True)
    return schemas.Updated(updated=new != old)


@router.delete("/{subject:text}", dependencies=EDIT)
def delete_subject(service: Shared, subject: str) -> schemas.Subject:
    name = _existing(service.recognizer, subject)
    service.recognizer.remove(name)
    return schemas.Subject(subject=name)


@router.delete("", dependencies=EDIT)
def delete_all_subjects(service: Shared) -> schemas.Deleted:
    names = list(service.recognizer.people())
    remove_in_steps(service.recognizer, names, keep_people=False)
    return schemas.Deleted(deleted=len(names))


def find_subject(recognizer: Recognizer, subject: str) -> str | None:
    """Return the enrolled name that a client means. CompreFace ignores case in names."""
    if fault := fault_in(subject):
        raise RequestError(Code.INVALID_VALUE, f"subject: {fault}.")
    name = canonical(subject)
    with recognizer.store.reading() as catalogue:
        if catalogue.person(name) is not None:
            return name
    alike = [each for each in recognizer.people() if each.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else None


def remove_in_steps(recognizer: Recognizer, names: Sequence[str], *, keep_people: bool) -> int:
    """Return the number of photos removed."""
    steps = (names[at : at + _REMOVED_AT_ONCE] for at in range(0, len(names), _REMOVED_AT_ONCE))
    return sum(recognizer.remove_people(step, keep_people=keep_people).photos for step in steps)


def _existing(recognizer: Recognizer, subject: str) -> str:
    if name := find_subject(recognizer, subject):
        return name
    raise RequestError(Code.SUBJECT_NOT_FOUND, f'There is no subject "{subject}".')
