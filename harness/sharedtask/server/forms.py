"""The site's forms."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm

from sharedtask.server.models import Person


class PersonForm(BaseUserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = Person
        fields = ["name", "email"]

    def clean_email(self) -> str:
        return str(self.cleaned_data["email"]).lower()


class TeamForm(forms.Form):
    name = forms.CharField(label="Team name", max_length=60)


class AddressForm(forms.Form):
    email = forms.EmailField(label="Mail address")


class TokenForm(forms.Form):
    label = forms.CharField(max_length=100, required=False)


class NoticeForm(forms.Form):
    text = forms.CharField(max_length=2000)


class GrantForm(forms.Form):
    phase = forms.ChoiceField()
    closes = forms.DateTimeField(required=False)
    attempts = forms.IntegerField(min_value=0, max_value=10**6, required=False)

    def __init__(self, values: Any, phases: Iterable[str]) -> None:
        super().__init__(values)
        self.fields["phase"] = forms.ChoiceField(choices=[(name, name) for name in phases])

    def clean_closes(self) -> datetime | None:
        closes: datetime | None = self.cleaned_data["closes"]
        if closes and not 2000 < closes.year < 3000:
            raise forms.ValidationError("Give a date of this millennium.")
        return closes.astimezone(UTC) if closes else None

    def clean(self) -> None:
        if not (self.errors or self.cleaned_data["closes"] or self.cleaned_data["attempts"]):
            raise forms.ValidationError("Give a later deadline, more attempts, or both.")


def faults(form: forms.BaseForm) -> str:
    return " ".join(str(error) for errors in form.errors.values() for error in errors)
