"""Prints when flows end under SimGrid's max-min sharing. SimGrid allows one simulation in a process.

Standard input is JSON: `links` gives each one's bytes a second, and each of `flows` has `start`, `bytes` and `links`.
"""
import json
import sys

import simgrid


def main():
    case = json.load(sys.stdin)
    engine = simgrid.Engine([sys.argv[0], "--cfg=network/model:CM02", "--cfg=network/crosstraffic:0",
                             "--cfg=network/TCP-gamma:0", "--cfg=maxmin/precision:1e-12", "--cfg=surf/precision:1e-12",
                             "--log=root.thres:error"])
    zone = simgrid.NetZone.create_full_zone("fabric")
    links = {name: zone.create_link(name, rate).seal() for name, rate in case["links"].items()}
    ends = [None] * len(case["flows"])

    def send(number, flow, source, sink):
        simgrid.this_actor.sleep_until(flow["start"])
        simgrid.Comm.sendto(source, sink, flow["bytes"])
        ends[number] = simgrid.Engine.clock

    pairs = [[zone.create_host(f"{end}-{number}", 1e9).seal() for end in ("from", "to")] for number in range(len(ends))]
    for flow, (source, sink) in zip(case["flows"], pairs):
        route = [simgrid.LinkInRoute(links[name]) for name in flow["links"]]
        zone.add_route(source.netpoint, sink.netpoint, None, None, route, False)
    zone.seal()
    for number, (flow, (source, sink)) in enumerate(zip(case["flows"], pairs)):
        simgrid.Actor.create(f"flow-{number}", source, send, number, flow, source, sink)
    engine.run()
    print(json.dumps(ends))


main()
