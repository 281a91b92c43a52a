"""Runs a program in isolation and within limits. docs/sandbox.md gives the threat model."""
