"""Return two table-tennis shots, and look at the result and at its table of shots."""

import eyehand

result = eyehand.run("table-tennis", shots=2, target=(1.0, 0.3), seed=3)
print(result)
print(f"\n{result['returns']} returns; the tables are {', '.join(result.tables)}\n")

shots = result.tables["shots"].to_pandas()
print(shots.T)
