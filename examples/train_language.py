"""Train a small LSTM language model on made-up text, with Horovod and PyTorch.

The input table's gradient is mostly zero. The output layer's is as large, and dense.

    mpirun -np 2 python train_language.py
"""

from __future__ import annotations

from torch import Tensor, nn
from training import Zipf, make_parser, positive, start, train

LEARNING_RATE = 2.0


class LanguageModel(nn.Module):
    """Scores each word of the vocabulary as the next, at each place in a sentence."""

    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(words, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.scores = nn.Linear(width, words)

    def forward(self, sentences: Tensor) -> Tensor:
        states, _ = self.lstm(self.table(sentences))
        return self.scores(states)


def main() -> None:
    parser = make_parser(__doc__, batch=8)
    parser.add_argument("--words", type=positive, default=30000, help="size of the vocabulary")
    parser.add_argument("--width", type=positive, default=128, help="floats for a word")
    parser.add_argument("--length", type=positive, default=16, help="words in a sentence")
    args = parser.parse_args()
    start(args.seed)
    model = LanguageModel(args.words, args.width)
    words = Zipf(args.words)

    def next_loss() -> Tensor:
        text = words.draw(args.batch, args.length + 1)
        scores = model(text[:, :-1])
        return nn.functional.cross_entropy(scores.flatten(0, 1), text[:, 1:].flatten())

    train(model, next_loss, args.steps, LEARNING_RATE)


if __name__ == "__main__":
    main()
