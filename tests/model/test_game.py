from fourkind_env import Game


def test_a_game_prints_where_it_stands_and_every_card():
    game = Game(2, 0, "7H 7D 7C 2S  3H 4H 5H 6H  7S KD", first_player=0)
    assert repr(game) == "<Game of 2 after 0 turns: seat 0 is to move>"
    game.draw()
    *lines, draw_pile = str(game).splitlines()
    assert lines == [
        "Game of 2 after 0 turns: seat 0 is to discard 1",
        "  seat 0: 7H 7D 7C 2S 7S",
        "  seat 1: 3H 4H 5H 6H",
        "  discard pile, top first: empty",
    ]
    assert draw_pile.startswith("  draw pile, next first: KD ")
    game.discard("2S")
    assert "seat 0 has won" in repr(game)
