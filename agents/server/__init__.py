"""All of ``fourkind serve``: the page, its routes, and the visitors' games behind them.

A request passes ``security.Guard``, is decoded in ``app``, and is carried out by
``service.GameService``, which asks its ``Mode`` what is allowed. ``games`` deals and opens the
games that ``store`` keeps, and ``replays`` has the reviews and viewings. What a visitor has open is
one of the ``sessions``. The coach and the host's own bots run in other processes.
"""
