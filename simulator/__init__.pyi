from .chats import Chat as Chat
from .conditions import Condition as Condition
from .dialogue import Dialogue as Dialogue
from .dialogue import Setup as Setup
from .dialogue import take_turn as take_turn
from .runs import simulate as simulate
from .runs import train as train
from .simulation import Scenario as Scenario
