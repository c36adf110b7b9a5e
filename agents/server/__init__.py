"""All of ``fourkind serve``: the page, its routes, and the visitors' games behind them.

A request passes ``security.Guard``, is decoded in ``app``, and is carried out by
``service.GameService``. That keeps games in a ``GameStore``, holds what visitors have open as
sessions, and asks its ``Mode`` what is allowed.
"""
