import gzip
import json

import polars as pl
import pytest
import xlsxwriter
from xopen import xopen

from protassay import InputError
from protassay.formats.tables import read_table

ROWS = [
    {"id": "007", "sequence": "NAN", "description": 'caf\u00e9, "quoted"'},
    {"id": "1E5", "sequence": "MKV", "description": "two\nlines"},
    {"id": "NA", "sequence": "MKL", "description": "a;b"},
]
CSV = 'id,sequence,description\n007,NAN,"caf\u00e9, ""quoted"""\n1E5,MKV,"two\nlines"\nNA,MKL,"a;b"\n'
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def delimited(mark):
    return CSV.replace(",", mark).replace(f"\u00e9{mark}", "\u00e9,")


SAVED = {
    "plain.csv": CSV.encode(),
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.txt": delimited("\t").encode("utf-16"),
    "utf16-without-mark.csv": CSV.encode("utf-16-le"),
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "semicolons.csv": delimited(";").encode(),
    "tabs.csv": delimited("\t").encode(),
    "title.csv": ("Export of Monday, by the lab\n,,\n\n" + CSV + ",,\n").encode(),
    "header.csv": CSV.replace("id,sequence,description", " ID ,Sequence, Description,,").encode(),
    "gzip.csv.gz": gzip.compress(CSV.encode()),
    "lines.jsonl": JSONL.encode(),
    "lines.json": ("\n" + JSONL.replace("}\n", "}\r\n\r\n")).encode("utf-8-sig"),
    "array.json": json.dumps(ROWS, indent=2).encode(),
}


def read(path):
    return [{name: row.text(name) for name in ROWS[0]} for row in read_table(path, set(ROWS[0])).rows]


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert read(tmp_path / name) == ROWS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Πρωτεΐνη που δεσμεύει το DNA στον πυρήνα", "cp1253"),
        ("Protéine de liaison à l\u2019ADN", "mac_roman"),
        ("Sjögren 5 µM", "cp1252"),
        ("Белок связывает ДНК в ядре клетки", "cp1251"),
        ("タンパク質は核内の DNA に結合する", "cp932"),
    ],
)
def test_an_old_encoding_is_detected_and_the_guess_is_shown(tmp_path, caplog, text, encoding):
    (tmp_path / "rows.csv").write_bytes(f"id,sequence,description\na,MKV,{text}\n".encode(encoding))
    assert read(tmp_path / "rows.csv")[0]["description"] == text
    assert f'it holds "{text.split()[0]}"' in caplog.text


def test_an_accent_far_into_a_windows_file_is_read(tmp_path):
    rows = "a,MKV,plain\n" * 30_000 + "b,MKV,Sjögren\n"
    (tmp_path / "rows.csv").write_bytes(f"id,sequence,description\n{rows}".encode("cp1252"))
    assert read(tmp_path / "rows.csv")[-1]["description"] == "Sjögren"


def test_a_file_of_two_encodings_is_not_read_in_silence(tmp_path, caplog):
    (tmp_path / "rows.csv").write_bytes(CSV.encode() + b"x,MKV,caf\xe9\n")
    assert read(tmp_path / "rows.csv")[0]["description"].split()[0] in caplog.text
    assert "rows.csv is not UTF-8" in caplog.text


@pytest.mark.parametrize("text", ["\x1b[31mred\x1b(B\x1b[m!", "a\x01b", "C+AGE-1 ~{ab~}", "µ→β"])
def test_utf_8_is_not_taken_for_anything_else(tmp_path, caplog, text):
    (tmp_path / "rows.csv").write_bytes(f"id,sequence,description\na,MKV,{text}\n".encode())
    assert (read(tmp_path / "rows.csv")[0]["description"], caplog.text) == (text, "")


def test_zstandard(tmp_path):
    with xopen(tmp_path / "rows.jsonl.zst", "wb", threads=0) as file:
        file.write(JSONL.encode())
    assert read(tmp_path / "rows.jsonl.zst") == ROWS


def test_parquet_whatever_its_name_holds(tmp_path):
    pl.DataFrame(ROWS).write_parquet(tmp_path / "rows.parquet")
    assert read((tmp_path / "rows.parquet").rename(tmp_path / "rows[1].parquet")) == ROWS


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "rows.xlsx") as workbook:
        workbook.add_worksheet().write(0, 0, "About")
        sheet = workbook.add_worksheet()
        for number, cells in enumerate([[], ["Title"], ROWS[0], *(row.values() for row in ROWS), [12, "MK", "x"]]):
            sheet.write_row(number, 1, list(cells))
    assert read(tmp_path / "rows.xlsx") == [*ROWS, {"id": "12", "sequence": "MK", "description": "x"}]
    assert read_table(tmp_path / "rows.xlsx", set(ROWS[0])).rows[0].number == 4


def test_an_unquoted_tsv_may_begin_a_cell_with_a_quotation_mark(tmp_path):
    (tmp_path / "rows.tsv").write_text('id\tsequence\tdescription\na\tMKV\t"HIGH" region\n')
    assert read(tmp_path / "rows.tsv")[0]["description"] == '"HIGH" region'


BROKEN = {
    "ragged.csv": ((CSV + "x,MKV,a,b\n").encode(), "row 6: 4 cells under 3 columns"),
    "short.csv": ((CSV + "x,MKV\n").encode(), "row 6: 2 cells under 3 columns"),
    "quote.csv": ((CSV + 'x,MKV,"open\ny,MKV,z\n').encode(), "row 6: unexpected end of data"),
    "twice.csv": (b"id,sequence,sequence\n", 'row 1: two columns are named "sequence"'),
    "picture.csv": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "line 1: not a table or text"),
    "cut.jsonl": (JSONL.encode() + b'{"id": "x"\n{"id": "y"}', "line 4: not valid JSON"),
    "scalar.jsonl": (JSONL.encode() + b"3", "row 4: holds 3"),
    "deep.json": (b'{"id":' + b"[" * 64 + b"]" * 64 + b"}", "limit of 64 levels"),
    "deeper.json": (b"[" * 100_000, "limit of 64 levels"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-9], "cannot be read"),
    "fake.parquet": (b"PAR1 and no more", "not a readable Parquet file"),
    "fake.xlsx": (b"no", "not a readable xlsx file"),
    "binary.csv": (bytes(range(128)), "not a table"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_refused_with_place_and_cause(tmp_path, name):
    content, cause = BROKEN[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(tmp_path / name)
