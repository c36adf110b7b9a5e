from .shipped import Master as Level
