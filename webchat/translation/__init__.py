"""The words that workers see, in the study's language: one gettext catalogue, and a `.po` file for each language."""
