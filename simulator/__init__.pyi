from .chats import Chat as Chat
from .conditions import Condition as Condition
from .runs import simulate as simulate
from .runs import train as train
from .simulation import Scenario as Scenario
