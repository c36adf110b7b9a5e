// What the server sends: playing/display.py and server/messages.py say what each field means.

/**
 * @typedef {{code: string, name: string}} Card
 * @typedef {{seat: number, kind: "draw" | "pick_up" | "discard", cards: Card[]}} Move
 * @typedef {{text: string, tone: string, go_to: number | null}} Line
 * @typedef {{kind: string, card: Card | null, label: string, key: string}} Choice
 * @typedef {{card: Card | null, tone: string, label: string}} Mark
 * @typedef {{command: string, label: string, key: string, enabled: boolean, primary: boolean,
 *   help: string}} Offer
 * @typedef {{moves: number, height: number, label: string, tone: string}} Point
 * @typedef {{title: string, points: Point[], moves: number, even: number | null}} Graph
 * @typedef {{move: string, probability: number, probability_in_words: string, outlook: string,
 *   is_best: boolean, is_played: boolean}} InsightRow
 * @typedef {{title: string, headings: string[], moves: InsightRow[], value: string,
 *   legend: string}} Insight
 *
 * @typedef {object} Scene
 * @property {number} seat
 * @property {string[]} names
 * @property {(Card | null)[][]} hands
 * @property {Card[]} discard_pile
 * @property {number} draw_pile_size
 * @property {number} current_player
 * @property {number | null} winner
 *
 * @typedef {object} Display
 * @property {Scene} scene
 * @property {string} status
 * @property {number} number
 * @property {number} length
 * @property {string} stamp
 * @property {Choice[]} choices
 * @property {Mark[]} marks
 * @property {Offer[]} offers
 * @property {boolean} is_waiting
 * @property {boolean} is_over
 * @property {Line[]} log
 * @property {string[]} note
 * @property {string[]} remark
 * @property {string} tip
 * @property {string} trouble
 * @property {Move[]} news
 * @property {Line[]} summary
 * @property {Graph | null} graph
 * @property {Insight | null} insight
 *
 * @typedef {{scene: Scene, news: Move[], lines: Line[]}} Step
 * @typedef {{title: string, captions: string[], display: Display, steps: Step[],
 *   download: string | null, is_game: boolean, is_new: boolean,
 *   was_stale: boolean, is_thinking: boolean}} PageState
 * @typedef {{go: string}} Redirect
 * @typedef {{doing: string, done: number, total: number}} Wait
 * @typedef {PageState | Redirect | Wait} Answer
 *
 * @typedef {{path: string, title: string, outcome: string, details: string,
 *   started: string | null}} GameRow
 * @typedef {{title: string, score: string, outcomes: string[], trend: string}} ProgressRow
 * @typedef {{invitation: string, action: string}} StudyForm
 * @typedef {{goal: string, name: string, opponents: string[], ladder: number,
 *   chosen_opponent: number, chosen_players: number, games: GameRow[],
 *   progress: ProgressRow[], study: StudyForm | null}} Lobby
 */

export {};
