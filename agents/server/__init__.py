"""All of ``fourkind serve``: the page, its routes, and the visitors' games behind them.

A request passes ``access.Guard``, is decoded in ``app``, and is carried out by ``service``. What a
visitor has open is one of the ``sessions``, and ``store`` keeps their games. The coach and the
host's own ``bots`` run in other processes.
"""
