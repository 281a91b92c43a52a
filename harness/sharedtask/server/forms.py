"""The site's forms."""

from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo
from typing import Any

from django import forms
from django.utils import timezone

from sharedtask.server.refusals import RefusalError


class TeamForm(forms.Form):
    name = forms.CharField(label="Team name", max_length=60)


class AddressForm(forms.Form):
    email = forms.EmailField(label="Mail address")


class TokenForm(forms.Form):
    label = forms.CharField(max_length=100, required=False)


class NoticeForm(forms.Form):
    text = forms.CharField(max_length=2000)
    by_mail = forms.BooleanField(required=False)


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=1000, required=False)


class GrantForm(forms.Form):
    phase = forms.ChoiceField()
    closes = forms.DateTimeField(required=False)
    attempts = forms.IntegerField(min_value=0, max_value=10**6, required=False)
    key = forms.CharField(max_length=32, required=False)

    def __init__(self, values: Any, phases: Iterable[str], zone: tzinfo) -> None:
        super().__init__(values)
        self.fields["phase"] = forms.ChoiceField(choices=[(name, name) for name in phases])
        self._zone = zone

    def full_clean(self) -> None:
        with timezone.override(self._zone):
            super().full_clean()

    def clean_closes(self) -> datetime | None:
        closes: datetime | None = self.cleaned_data["closes"]
        if closes and not 2000 < closes.year < 3000:
            raise forms.ValidationError("Give a date of this millennium.")
        return closes.astimezone(UTC) if closes else None

    def clean(self) -> None:
        if not (self.errors or self.cleaned_data["closes"] or self.cleaned_data["attempts"]):
            raise forms.ValidationError("Give a later deadline, more attempts, or both.")


def checked(form: forms.BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        raise RefusalError(422, " ".join(str(error) for errors in form.errors.values() for error in errors))
    return form.cleaned_data
