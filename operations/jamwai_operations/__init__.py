"""What Jamwai does: the operations, the handlers of hosts' events, and the tools.

The names here are all that the hook's warm path needs of this package.
"""

NO_ID = "~"  # the `ref` from a host that gives its turns and calls none
# How a guard's reasons begin. A host gives them back as the error of a call that never ran.
OUR_DENIAL, OUR_QUESTION = "Jamwai stopped this call", "Jamwai: this "
# The first and last lines of the reason for sending an agent back. Some hosts give that reason back
# as a prompt, where it must not pass for the user's words.
OUR_REFUSAL = "Jamwai sent you back: this turn has broken a rule that the user keeps."
REFUSAL_END = (
    "Put that right, and end your turn. If it should stand, tell the user why."
    " Jamwai will not send you back for it again."
)
# Settings that a variable turns on or off for one process, so they travel with its requests.
SWITCHES = ("capture", "guards", "reminders", "handoff")

# The events that are worth applying later. An answer to the others would come too late.
SPOOLED_EVENTS = ("prompt", "command", "tools", "reply", "summary", "end")
