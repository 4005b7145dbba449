"""From a typed turn to items (`slu`), and from the system's acts to a reply (`nlg`)."""
