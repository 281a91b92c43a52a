"""Turns a Codabench or CodaLab bundle into a campaign."""
