from .chats import Chat as Chat
from .conditions import Condition as Condition
from .dialogue.loop import Dialogue as Dialogue
from .dialogue.loop import Setup as Setup
from .dialogue.loop import take_turn as take_turn
from .runs import simulate as simulate
from .runs import train as train
from .simulation import Scenario as Scenario
