"""The errors that a survey can expect, from its mocks."""
