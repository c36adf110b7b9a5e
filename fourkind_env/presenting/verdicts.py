from .insight import insight_of as insight_of
