"""The field that allauth adds to its forms for a new account. It must import nothing of allauth's."""

from typing import Any

from django import forms
from django.http import HttpRequest


class NameForm(forms.Form):
    name = forms.CharField(label="Your name", max_length=100)
    field_order = ["name"]

    def signup(self, request: HttpRequest, user: Any) -> None:
        user.name = self.cleaned_data["name"]
        user.save()
