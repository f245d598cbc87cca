"""The words of which the simulated site's titles and channel names are made."""

from typing import NamedTuple


class Topic(NamedTuple):
    name: str
    typical_minutes: float
    subjects: list[str]
    phrases: list[str]


def _topic(name: str, typical_minutes: float, subjects: str, phrases: str) -> Topic:
    return Topic(name, typical_minutes, subjects.split(", "), phrases.split(", "))


SUBJECTS_A_TOPIC = 8
PHRASES_A_TOPIC = 5
TOPICS = [
    _topic(
        "Cooking",
        9,
        "Sourdough, Ramen, Dumplings, Green Curry, Focaccia, Tacos, Risotto, Croissants",
        "{} from Scratch, Weeknight {}, Perfect {} Every Time, {} on a Budget, Three Ways to Make {}",
    ),
    _topic(
        "Travel",
        14,
        "Lisbon, Kyoto, Patagonia, Marrakesh, Iceland, Hanoi, Sicily, Tasmania",
        "48 Hours in {}, {} by Train, What a Week in {} Costs, {} in Winter, Walking Across {}",
    ),
    _topic(
        "Science",
        12,
        "Black Holes, Tides, Vaccines, Volcanoes, Prime Numbers, Batteries, Auroras, Glaciers",
        "How {} Work, The Puzzle of {}, {} in Five Experiments, What We Got Wrong About {}, Why {} Matter",
    ),
    _topic(
        "Music",
        6,
        "Jazz Piano, Blues Guitar, Slap Bass, Cello, Synths, Brush Drums, Fiddle, Harmonica",
        "Your First Week on {}, Late-Night {} Session, Ten Riffs for {}, {} Warm-Ups, Improvising on {}",
    ),
    _topic(
        "Gaming",
        22,
        "Roguelikes, City Builders, Platformers, Racing Sims, Puzzle Games, Chess Variants, Shooters, RPGs",
        "Ranking the Best {}, Speedrunning {}, Forgotten {}, Getting Good at {}, The Design of {}",
    ),
    _topic(
        "Fitness",
        18,
        "Kettlebell, Yoga, Rowing, Core, Pull-Up, Mobility, Sprint, Pilates",
        "Morning {} Routine, Full {} Workout, Common {} Mistakes, 30-Day {} Challenge, Gentle {} Basics",
    ),
    _topic(
        "Workshop",
        16,
        "Workbench, Bookcase, Canoe, Garden Gate, Rocking Chair, Tool Chest, Desk Lamp, Cabin",
        "Building a {}, Restoring an Old {}, A {} from Scrap, A {} with Hand Tools, Designing a {}",
    ),
    _topic(
        "History",
        25,
        "Carthage, the Silk Road, Byzantium, the Incas, Venice, the Vikings, Timbuktu, Babylon",
        "The Rise of {}, The Last Days of {}, Myths About {}, Digging Up {}, Mapping {}",
    ),
    _topic(
        "Nature",
        11,
        "Octopuses, Wolves, Honeybees, Owls, Humpbacks, Otters, Fireflies, Snow Leopards",
        "A Year with {}, The Hidden Life of {}, Filming {}, How {} Communicate, Searching for {}",
    ),
    _topic(
        "Programming",
        15,
        "Compilers, Databases, Hash Tables, Shaders, Regexes, Neural Nets, File Systems, Ray Tracers",
        "{} Explained, Writing {} by Hand, Debugging {}, Making {} Fast, A Short History of {}",
    ),
    _topic(
        "Gardening",
        8,
        "Tomatoes, Roses, Herbs, Apple Trees, Ferns, Chillies, Dahlias, Strawberries",
        "Growing {}, {} on a Balcony, Pruning {}, Rescuing Sick {}, {} Through the Seasons",
    ),
    _topic(
        "Comedy",
        4,
        "Flatmates, Job Interviews, Airports, Group Chats, Weddings, Cats, Meetings, First Dates",
        "If {} Were Honest, {} in the Middle Ages, The Trouble with {}, {}: The Musical, Surviving {}",
    ),
]
ENDINGS = [
    "",
    "",
    "",
    " (Revisited)",
    " (Extended Cut)",
    " | Your Questions",
    " | Behind the Scenes",
    " | Highlights",
    ", Uncut",
    ", One Year On",
]
CHANNEL_ADJECTIVES = ["Copper", "Quiet", "Northern", "Paper", "Tiny", "Wild", "Amber", "Midnight", "Slow"]
CHANNEL_NOUNS = [
    "Lantern",
    "Harbour",
    "Fox",
    "Compass",
    "Attic",
    "Meadow",
    "Signal",
    "Kite",
    "Orchard",
    "Tide",
]
SERIES_NOUNS = ["Diaries", "Files", "Project", "Course", "Stories", "Notebook"]
COUNTRIES = ["us", "in", "br", "de", "jp", "fr", "ng", "mx"]
DEVICES = ["phone", "laptop", "tv"]
