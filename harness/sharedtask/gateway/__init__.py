"""The metered gateway to a language model: a service for programs, and a judge for scorers."""
