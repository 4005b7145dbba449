from .exports import write_csv as write_csv
from .exports import write_jsonl as write_jsonl
from .log import Log as Log
from .page import as_html as as_html
from .reporting import report as report
from .tables import as_text as as_text
