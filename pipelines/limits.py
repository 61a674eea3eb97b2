"""Every limit on what comes in and on what is kept."""

MB = 1_000_000

PICTURE_BYTES = 100 * MB
PICTURE_PIXELS = 120_000_000
ARCHIVE_BYTES = 1000 * MB
UNPACKED_BYTES = 2000 * MB
ARCHIVE_FILES = 20_000
LABEL_FILE_BYTES = 200 * MB
LABEL_BYTES = 500 * MB  # of all the label files in one upload
MODEL_FILE_BYTES = 200 * MB

WORKING_SIDE = 1536  # the long side at which a picture is kept in memory and shown
GALLERY_PIXELS = 250_000_000  # over all the samples of one gallery
RECIPE_STEPS = 30
LIST_NUMBERS = 16  # sizes or ratios in one typed list
LEVEL_ANCHORS = 100_000  # over all multiscale levels
TRUE_BOXES = 200
PROMPTS = 20
CANDIDATES = 600
SET_PICTURES = 5000
PREDICTIONS = 1200  # of one picture; the best are kept
SET_OUTCOMES = 4_000_000  # of all a set's boxes over the IoU slider, which the page must hold
PROPOSALS = 50
CUTOUT_STEPS = 300  # boxes, clicks and brush strokes on one picture
STROKE_POINTS = 2000
CLASSES = 200
TRAINING_PICTURES = 3000  # a larger archive is sampled
STYLE_SIDE = {"cpu": 1024, "cuda": 2048}  # that is painted whole
POSTER_SIDE = {"cpu": 4096, "cuda": 8192}

PICTURE_CACHE_BYTES = 400 * MB
CANDIDATE_CACHE_BYTES = 120 * MB  # a whole set's, so that adding its labels needs no new search
FEATURE_CACHE_BYTES = 720 * MB  # all that a standard teaching run looks at
TAUGHT_NETWORKS = 4  # that are kept ready to run
RESULT_CACHE_BYTES = 800 * MB
DISK_BYTES = 3000 * MB
FILE_SECONDS = 2 * 3600
DOWNLOAD_SECONDS = 5 * 60  # of a result file, which is fetched at once, and of an upload to the API
UPLOAD_SECONDS = 30 * 60  # of a file that nothing has claimed yet, such as the first of a folder on a slow line
QUEUE_LENGTH = 64
RUNNING_JOBS = 16
JOB_BYTES = 3500 * MB  # that running jobs may hold together, or a quarter of the machine's memory if that is less
SMALL_JOB_BYTES = 300 * MB  # such a job may pass others in line
SHARED_RESULT_BYTES = 300 * MB
DECODING_PIXELS = 160_000_000  # of all the pictures that are being decoded at once
LABELS_READ_APART_BYTES = 25 * MB
LIFTED = 0  # the limit on every count, once they are lifted


def lift() -> None:
    """For the commands, which share the machine with nobody. One picture's limits stay."""
    global ARCHIVE_BYTES, UNPACKED_BYTES, ARCHIVE_FILES, LABEL_FILE_BYTES, LABEL_BYTES
    global LIFTED, GALLERY_PIXELS, PROMPTS, CLASSES, TRAINING_PICTURES, SET_PICTURES, SET_OUTCOMES
    ARCHIVE_BYTES = UNPACKED_BYTES = ARCHIVE_FILES = LABEL_FILE_BYTES = LABEL_BYTES = GALLERY_PIXELS = 10**15
    LIFTED = PROMPTS = CLASSES = TRAINING_PICTURES = SET_PICTURES = SET_OUTCOMES = 10**9
