import copy
import pickle

from helpers import outcome

TEXTS = [
    "", "rate=1", "rate=1e-3,depth=4", "depth=1.5", "depth=x", "depth=", "depth=-2,", "depth = 3",
    " depth=3", "depth=3, rate=2", "depth=3 ,rate=2", "depth=1,depth=2", "depth=[1]", "depth",
    "tied=true", "tied=False", "tied=1", "tied=0", "tied=2", "tied=yes", "tied=TRUE",
    "act=gs://a/b-c.d", "act=a b", "act=", "act=a=b", "act=[a]", "act=a]", "act=5", "act='q'",
    "sizes=[1,2,3]", "sizes=[1, 2]", "sizes=[1 2]", "sizes=[]", "sizes=3", "sizes=[1.5]",
    "sizes=[1",
    "sizes[0]=7", "sizes[0]=7,sizes[1]=8", "sizes[0]=7,sizes[0]=8", "sizes[0]=[1]", "sizes[ 1 ]=2",
    "sizes=[1],sizes[0]=2", "sizes[0]=2,sizes=[1]", "sizes=[1]x", "sizes[]=1", "names=[a,b c]",
    "a.b=2", "other=1", "other=[1],depth=2", "empty=1", "pair=[3,4]", "1x=2", "depth=1,,rate=2",
]  # fmt: skip
VALUES = [1, 1.5, True, "x", b"x", None, [1], [1.5], [], (1,), ["a"], {"a": 1}]


def settings(contrib):
    made = contrib.training.HParams(
        rate=0.5,
        depth=2,
        tied=False,
        act="relu",
        sizes=[8, 4],
        names=["x"],
        empty=None,
        pair=(1, 2),
    )
    made.add_hparam("a.b", 1)
    return made


def case_parse(contrib):
    before = settings(contrib).values()

    def changed(text):
        after = settings(contrib).parse(text).values()
        return {
            name: repr(value) for name, value in after.items() if repr(value) != repr(before[name])
        }

    return {text: outcome(changed, text) for text in TEXTS}


def case_parse_values(contrib):
    kinds = {"rate": float, "depth": int, "tied": bool, "act": str, "sizes": int, "names": str}
    parse = contrib.training.parse_values
    return {text: repr(outcome(parse, text, kinds, ignore_unknown=True)) for text in TEXTS}


def case_set_hparam(contrib):
    def after(name, value):
        return repr(getattr(settings(contrib).override_from_dict({name: value}), name))

    names = [*settings(contrib).values(), "other"]
    return {name: [outcome(after, name, value) for value in VALUES] for name in names}


def case_get(contrib):
    names = [*settings(contrib).values(), "other"]
    return {
        name: [repr(outcome(settings(contrib).get, name, value)) for value in VALUES]
        for name in names
    }


def case_add_and_delete(contrib):
    made = settings(contrib)
    added = [("rate", 1), ("parse", 1), ("empty", 1), ("none", []), ("new", [1.0])]
    results = [outcome(made.add_hparam, name, value) for name, value in added]
    made.del_hparam("depth")
    made.del_hparam("never")
    made.loose = 1
    made.rate = "assigned"
    return [
        results,
        "depth" in made,
        "new" in made,
        "loose" in made,
        hasattr(made, "depth"),
        str(made),
        repr(made),
    ]


def case_json(contrib):
    made = settings(contrib)
    made.add_hparam("nested", {"list": [1]})
    read = settings(contrib).parse_json('{"rate": 2, "sizes": [1]}').set_from_map({"depth": 9})
    return [
        made.to_json(),
        made.to_json(indent=1, separators=(",", "="), sort_keys=True),
        repr(read),
    ]


def case_copies(contrib):
    made = contrib.training.HParams(model_structure="tree", depth=1)
    copies = [copy.copy(made), copy.deepcopy(made), pickle.loads(pickle.dumps(made))]
    made.set_model_structure("chain")
    return [
        (each.get_model_structure(), each.values(), repr(each._hparam_types))
        for each in [made, *copies]
    ]


def case_proto(contrib):
    values = {
        "a": 1,
        "b": 0.5,
        "c": "x",
        "d": False,
        "e": [1, 2],
        "f": [0.25],
        "g": ["y"],
        "h": [True],
    }
    make = contrib.training.HParams
    written = [
        make(**{name: value}).to_proto().SerializeToString().hex() for name, value in values.items()
    ]
    message = make(**values).to_proto()
    return [
        written,
        repr(make.from_proto(message)),
        outcome(make, message, z=1),
        outcome(make(n=None).to_proto),
    ]
