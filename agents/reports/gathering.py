from .folders import STUDY_FILE as STUDY_FILE
