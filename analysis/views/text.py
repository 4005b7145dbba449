"""Other people's text, made safe to print."""


def printable(text: str) -> str:
    """What a worker typed, or a name from someone's file, must not steer the terminal, or break a row."""
    return "".join(character if character.isprintable() else " " for character in text)
