"""The rules a second time, in plain Python that shares nothing with the engine."""

from collections import Counter, deque


class Referee:
    """Also keeps a log of public events, from which it works out what each seat knows."""

    def __init__(self, deck, players, first):
        self.draw_pile = deque(deck)
        self.discard_pile = []
        self.hands = [[self.draw_pile.popleft() for _ in range(4)] for _ in range(players)]
        self.players, self.current = players, first
        self.owed = self.turns = 0
        self.holder = {}  # card: its seat, or None if it is only known to be in some hand
        self.deeds = {}  # (seat, deed, rank): how many turns that seat had begun by then
        self.turns_begun = Counter()
        self.reshuffled = False
        winners = [seat for seat in self.order_from(first) if self.has_won(seat)]
        self.winner = winners[0] if winners else None

    def order_from(self, seat):
        return [(seat + steps) % self.players for steps in range(self.players)]

    def has_won(self, seat):
        return len({card.rank for card in self.hands[seat]}) == 1

    def within_reach(self):
        return self.discard_pile[::-1][: self.players - 1]

    def legal_actions(self):
        if self.owed:
            return {4 + card.rank for card in self.hands[self.current]}
        return set(range(1 + len(self.within_reach())))

    def card_for(self, action):
        """Of several copies, the one that the table knows best goes first."""
        copies = [card for card in self.hands[self.current] if card.rank == action - 4]
        return min(
            copies, key=lambda card: (self.holder.get(card) is None, card not in self.holder)
        )

    def take(self, count):
        self.turns_begun[self.current] += 1
        for card in self.within_reach()[count:]:
            self.note("passed", card)
        taken = [self.discard_pile.pop() for _ in range(count)]
        for card in taken:
            self.note("picked", card)
            self.holder[card] = self.current
        self.hands[self.current] += taken or [self.draw_pile.popleft()]
        self.owed = count or 1

    def discard(self, card, shuffled):
        """``shuffled`` is the order to use if this brings about a reshuffle."""
        hand = self.hands[self.current]
        hand[hand.index(card)] = hand[-1]
        hand.pop()
        self.discard_pile.append(card)
        self.note("thrown", card)
        self.holder.pop(card, None)
        self.owed -= 1
        if self.owed:
            return
        self.turns += 1
        if self.has_won(self.current):
            self.winner = self.current
            return
        if not self.draw_pile:
            assert sorted(shuffled) == sorted(self.discard_pile)
            self.draw_pile, self.discard_pile, self.reshuffled = deque(shuffled), [], True
            for seat, cards in enumerate(self.hands):
                for held in cards:
                    self.holder.setdefault(held, seat if self.players <= 2 else None)
        self.current = (self.current + 1) % self.players

    def note(self, deed, card):
        self.deeds[self.current, deed, card.rank] = self.turns_begun[self.current]

    def recency(self, seat, deed, rank):
        when = self.deeds.get((seat, deed, rank))
        return 0 if when is None else max(1, 15 - (self.turns_begun[seat] - when)) / 15

    def observation(self, seat):
        """The table in docs/environment.md, from the seat's own hand and public knowledge."""
        mine, numbers = self.hands[seat], []
        reach = [card.rank for card in self.within_reach()] + [None] * 3
        somewhere = [card for card, holder in self.holder.items() if holder is None]
        groups = {
            "held": mine,
            "discarded": self.discard_pile,
            "located": {*mine, *self.discard_pile, *self.holder},
            "among rivals": [card for card in somewhere if card not in mine],
            "traced": [card for card in somewhere if card in mine],
        } | {s: [c for c, h in self.holder.items() if h == s] for s in range(self.players)}
        count = {name: Counter(card.rank for card in cards) for name, cards in groups.items()}
        for rank in range(13):
            row = [count["held"][rank], *(top == rank for top in reach[:3])]
            row += [count["discarded"][rank], 4 - count["located"][rank]]
            row += [count["among rivals"][rank], count["traced"][rank]]
            for player in self.order_from(seat):
                row.append(count[player][rank])
                row += [self.recency(player, deed, rank) for deed in ("picked", "thrown", "passed")]
            numbers += row + [0] * (24 - len(row))
        left = len(self.draw_pile)
        numbers += [self.owed > 0, self.owed, left / 48, 1 / (1 + left), self.reshuffled]
        return numbers + [self.players == size for size in (1, 2, 3, 4)]
