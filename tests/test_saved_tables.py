"""Kinds of header and value that people's own tables have, drafted with no edits. The rows are invented."""

import pytest

from dm import load_domain, make_policy, new_domain
from dm.domains.table.headers import read_header
from dm.pipeline.acts import read_items
from simulator import Chat

TABLES = {
    "classes": [
        "Class,Day,Start,Length (min),Spots left",
        *(
            f"{['Spin', 'Yoga'][n % 2]},{['Mon', 'Tue', 'Fri'][n % 3]},{6 + n // 6}:00 PM,{30 + n // 9 * 15},{n % 7}"
            for n in range(18)
        ),
    ],
    "cars": [
        "model,mfg_month,fuel,km,hp,airbag_1,airbag_2",
        *(
            f"Corsa {n % 3},{[1, 5, 10][n % 3]},{['Petrol', 'Diesel'][n % 2]},{700 * n},{60 + n},{n % 2},{n // 9}"
            for n in range(18)
        ),
    ],
    "drinks": [
        "Name,Kind,Size,Topping,Total Fat,Total Fat (% Daily Value),Carbohydrates",
        "Alba,Coffee,12 fl oz cup,None,1,2,10",
        "Brio,Coffee,20 fl oz cup,Cream,2,4,20",
        "Cora,Shake,12 fl oz cup,Cream,3,6,30",
        "Dune,Shake,20 fl oz cup,None,4,8,40",
        *(f"Echo {n},Tea,12 fl oz cup,None,1,2,{n}" for n in range(4)),
    ],
    "flats": [
        "Listing,Available from,Rent",
        *(f"Elm Court {n},2027-0{2 + n % 2}-01,${1200 + 50 * n}" for n in range(20)),
    ],
    "players": [
        "Name,Team,Club",
        *(f"Ana {n},Denmark,Atletico Norte" for n in "AB"),
        *(f"Bea {n},Switzerland,Atletico Sur" for n in "AB"),
        *(f"Cai {n},Switzerland,Harbour Rovers" for n in "AB"),
    ],
    "coaches": [
        "ID,From,To,Departs,Arrives,Price",
        *(
            f"CX{n},{ends},{n + 5}:00,{n + 6}:20,${n}"
            for n, ends in enumerate(["Oakby,Elmport", "Elmport,Oakby"] * 8, start=1)
        ),
    ],
}


@pytest.fixture(scope="module")
def domains(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    for name, rows in TABLES.items():
        (folder / f"{name}.csv").write_text("\n".join(rows))
        new_domain(folder / f"{name}.csv", folder / name)
    return {name: load_domain(folder / name) for name in TABLES}


@pytest.mark.parametrize(
    ("table", "text", "items"),
    [
        ("classes", "duration?", "request(length_min)"),
        ("cars", "diesel made in october", "inform(fuel=Diesel) & inform(mfg_month=10)"),
        ("cars", "petrol, built in may", "inform(fuel=Petrol) & inform(mfg_month=5)"),
        ("cars", "horsepower and mileage", "request(hp) & request(km)"),
        ("cars", "2nd airbag?", "request(airbag_2)"),
        ("drinks", "20oz coffee", "inform(size=20 fl oz cup) & inform(kind=Coffee)"),
        ("drinks", "a shake, no topping", "inform(kind=Shake) & inform(topping=None)"),
        ("drinks", "fat and carbs", "request(total_fat) & request(carbohydrates)"),
        ("drinks", "fat dv?", "request(total_fat_daily_value)"),
        ("players", "swiss, atletico", "inform(team=Switzerland) & inform(club=Atletico Sur)"),
        ("players", "danish, atletico", "inform(team=Denmark) & inform(club=Atletico Norte)"),
        ("flats", "feb 1 1800 max", "inform(available_from=2027-02-01) & inform(rent=at most $1,800)"),
        ("flats", "feb 1 2027", "inform(available_from=2027-02-01)"),
        ("drinks", "4% total fat", "inform(total_fat_daily_value=4)"),
        ("players", "atletico", "null()"),
        ("coaches", "arrive by 13:45 in oakby", "inform(arrives=by 13:45) & inform(to=Oakby)"),
        ("coaches", "to oakby by 19:00", "inform(to=Oakby) & inform(arrives=by 19:00)"),
        ("coaches", "leaving after 10:00. anything after 10:00 will do", "inform(departs=after 10:00)"),
        ("coaches", "what time does CX12 leave?", "request(departs)"),
    ],
)
def test_wordings(domains, table, text, items):
    assert set(domains[table].understand(text, read_items("offer"), None)) == set(read_items(items))


@pytest.mark.parametrize(
    ("table", "text", "name"),
    [("classes", "yoga on tue", "Yoga (Tue, 6:00 PM)"), ("cars", "diesel", "Corsa 1 (Diesel, 5)")],
)
def test_a_row_with_no_title_is_named_by_its_first_cells_and_not_by_a_measure(domains, table, text, name):
    assert name in Chat(domains[table], make_policy("tuned")).say(text).reply


def test_a_header_keeps_what_its_brackets_say_besides_the_unit():
    assert read_header("Vitamin A (% Daily Value)", "number") == ("Vitamin A (daily value)", "%")
