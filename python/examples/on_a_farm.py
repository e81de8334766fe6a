"""Performs a script on two local workers. A cluster from dask-jobqueue serves in the same way."""

from pathlib import Path

from distributed import Client, LocalCluster

import mimique


def main(client: Client) -> None:
    rows = [f"line_{number},Take number {number}." for number in range(1, 5)]
    Path("script.csv").write_text("\n".join(["id,text", *rows]))
    for result in mimique.farm.speak(client, "script.csv", "clips", no_voice=True, format="csv"):
        print(result["id"], result["state"], result["outputs"])


if __name__ == "__main__":
    with (
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        main(client)
