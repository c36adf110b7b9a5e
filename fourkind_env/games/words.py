from .phrases import cost_in_words as cost_in_words
from .phrases import sentence as sentence
