"""Simulated users."""

# A line here registers a kind, which `rehearse` then takes by name. Each is a `MakeUser`, imported when asked for.
USERS = {
    "rules": "simulator.users.text_level:TextLevelUser",
    "script": "simulator.users.scripted:ScriptedUser",
}
