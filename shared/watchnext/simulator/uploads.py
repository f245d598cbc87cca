"""The simulated site's channels and videos."""

import numpy as np
import polars as pl

from watchnext.simulator import vocabulary as words
from watchnext.simulator.pool import Pool

VIDEOS_A_CHANNEL = 25
SERIES_CHANNEL_SHARE = 0.25
EPISODES_A_SERIES = 6
FIRST_EPISODE_BOOST = 3
COMPANIONS = 2
CHANNEL = np.dtype([("topic", int), ("subject", int), ("fame", float), ("pace", float), ("serial", bool)])
VIDEO = np.dtype(
    [
        ("published_ms", int),
        ("channel", int),
        ("subject", int),  # numbered across all topics
        ("wording", int),
        ("duration_seconds", int),
        ("appeal", float),  # how often it is started
        ("quality", float),  # how much of it is then watched
        ("companions", int, COMPANIONS),  # what its viewers tend to go on to
    ]
)


class Uploads:
    """A video is a row of `videos`, in order of upload."""

    def __init__(self, published_ms: np.ndarray, rng: np.random.Generator) -> None:
        self._rng = rng
        count = max(len(words.TOPICS), len(published_ms) // VIDEOS_A_CHANNEL)
        self.channels = np.empty(count, CHANNEL)
        self.channels["topic"] = np.arange(count) % len(words.TOPICS)
        self.channels["subject"] = rng.integers(words.SUBJECTS_A_TOPIC, size=count)
        self.channels["fame"] = rng.lognormal(0, 0.9, count)
        self.channels["pace"] = rng.lognormal(0, 0.6, count)
        self.channels["serial"] = rng.random(count) < SERIES_CHANNEL_SHARE
        self.videos = np.empty(0, VIDEO)
        self.add(published_ms)

    def add(self, published_ms: np.ndarray) -> None:
        """One video for each of these sorted times, none of them before the latest so far."""
        rng, first = self._rng, len(self.videos)
        self.videos = np.concatenate([self.videos, self._new_videos(published_ms)])
        videos = self.videos
        self.published_ms = videos["published_ms"].copy()  # contiguous, for searching
        self.topic = videos["subject"] // words.SUBJECTS_A_TOPIC
        self._number_episodes()
        weights = videos["appeal"] * np.where(self.episode == 1, FIRST_EPISODE_BOOST, 1)
        self.by_channel = Pool(videos["channel"], weights)
        self.by_topic = Pool(self.topic, weights)
        self.whole_site = Pool(np.zeros(len(videos), int), weights)
        rows = np.arange(first, len(videos)).repeat(COMPANIONS)
        companions = Pool(videos["subject"], weights).draw(videos["subject"][rows], 0 * rows, rows, rng)
        videos["companions"][first:] = companions.reshape(-1, COMPANIONS)

    def frame(self, first: int = 0) -> pl.DataFrame:
        videos = self.videos[first:]
        subject = _pick([name for topic in words.TOPICS for name in topic.subjects], videos["subject"])
        phrases = [phrase for topic in words.TOPICS for phrase in topic.phrases]
        ending_number, phrase_number = np.divmod(videos["wording"], words.PHRASES_A_TOPIC)
        phrase = _pick(phrases, self.topic[first:] * words.PHRASES_A_TOPIC + phrase_number)
        halves = phrase.str.split("{}")
        headline = halves.list.first() + subject + halves.list.last()
        channel = _channel_names(videos["channel"])
        series = channel + " " + _numbered(words.SERIES_NOUNS, self._series[first:])
        episode = pl.Series(self.episode[first:])
        in_series = pl.lit(episode > 0)
        return pl.select(
            video_id=video_ids(np.arange(first, len(self.videos))),
            title=pl.when(in_series)
            .then(headline + ", Part " + episode.cast(str))
            .otherwise(headline + _pick(words.ENDINGS, ending_number)),
            channel=channel,
            categories=pl.concat_list(_pick([topic.name for topic in words.TOPICS], self.topic[first:])),
            tags=pl.concat_list(subject.str.to_lowercase()),
            duration_seconds=pl.Series(videos["duration_seconds"]),
            series=pl.when(in_series).then(series),
            episode=pl.when(in_series).then(episode),
            published_at=pl.Series(videos["published_ms"]),
        )

    def _new_videos(self, published_ms: np.ndarray) -> np.ndarray:
        rng, count, pace = self._rng, len(published_ms), self.channels["pace"]
        videos = np.zeros(count, VIDEO)
        videos["published_ms"] = published_ms
        videos["channel"] = rng.choice(len(pace), count, p=pace / pace.sum())
        channels = self.channels[videos["channel"]]
        on_its_subject = channels["serial"] | (rng.random(count) < 0.3)
        any_subject = rng.integers(words.SUBJECTS_A_TOPIC, size=count)
        subject = np.where(on_its_subject, channels["subject"], any_subject)
        videos["subject"] = channels["topic"] * words.SUBJECTS_A_TOPIC + subject
        videos["wording"] = rng.integers(words.PHRASES_A_TOPIC * len(words.ENDINGS), size=count)
        minutes = np.array([topic.typical_minutes for topic in words.TOPICS])[channels["topic"]]
        videos["duration_seconds"] = np.maximum(60, 60 * minutes * rng.lognormal(0, 0.5, count))
        videos["quality"] = rng.beta(4, 2.5, count)
        videos["appeal"] = channels["fame"] * videos["quality"] * rng.lognormal(0, 1.1, count)
        return videos

    def _number_episodes(self) -> None:
        """A serial channel's uploads form one series after another. Episode 0 is outside any."""
        channel = self.videos["channel"]
        rows = pl.DataFrame({"channel": channel}).with_row_index("row").cast({"row": pl.Int64})
        position = rows.select(pl.int_range(pl.len()).over("channel")).to_series().to_numpy()
        following = rows.select(pl.col("row").shift(-1, fill_value=-1).over("channel")).to_series().to_numpy()
        self._series, earlier_episodes = np.divmod(position, EPISODES_A_SERIES)
        self.episode = np.where(self.channels["serial"][channel], earlier_episodes + 1, 0)
        self.next_episode = np.where((self.episode > 0) & (self.episode < EPISODES_A_SERIES), following, -1)


def video_ids(rows: np.ndarray) -> pl.Series:
    return "video-" + pl.Series(rows).cast(str)


def _pick(choices: list[str], numbers: np.ndarray) -> pl.Series:
    return pl.Series(choices).gather(numbers)


def _numbered(names: list[str], numbers: np.ndarray) -> pl.Series:
    """A different name for each number: once the names run out they come again with 2, 3, ..."""
    rounds, places = np.divmod(numbers, len(names))
    return _pick(names, places) + (" " + pl.Series(rounds + 1).cast(str)).replace(" 1", "")


def _channel_names(channels: np.ndarray) -> pl.Series:
    # The two lengths have no common factor, so this goes through every pair.
    firsts, seconds = words.CHANNEL_ADJECTIVES, words.CHANNEL_NOUNS
    pairs = range(len(firsts) * len(seconds))
    return _numbered([f"{firsts[n % len(firsts)]} {seconds[n % len(seconds)]}" for n in pairs], channels)
