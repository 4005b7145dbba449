"""Other people's text, made safe to print."""


def printable(text: str) -> str:
    """Blank out control characters, so that a worker's text cannot steer the terminal or break a row."""
    return "".join(character if character.isprintable() else " " for character in text)
