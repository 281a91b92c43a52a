"""An act that is hard to undo says what it will do, and asks first."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme


def came_from(request: HttpRequest) -> str:
    address = request.headers.get("Referer", "")
    return address if url_has_allowed_host_and_scheme(address, {request.get_host()}) else "/"


def ask_first(
    request: HttpRequest, heading: str, text: str, button: str, option: tuple[str, str] | None = None
) -> HttpResponse | None:
    """The question, unless this request is its answer. `option` is the name and the label of a tick box."""
    if "sure" in request.POST:
        return None
    fields = [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name != "csrfmiddlewaretoken"
    ]
    values = {"heading": heading, "text": text, "button": button, "fields": fields, "option": option}
    return render(request, "server/question.html", {**values, "back": came_from(request)})
