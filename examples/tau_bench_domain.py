"""The airline and retail tasks of sierra-research/tau-bench, as tool domains. Install tau-bench first.

In study.toml, write domain = "tau_bench_domain:airline" or "tau_bench_domain:retail".
"""

from functools import cache

from tau_bench.envs import get_env

import dm


def as_tool(tool):
    """Pair a tau-bench tool with its schema. Its refusals and exceptions are the agent's to read, as they are there."""

    def run(db, **arguments):
        try:
            result = tool.invoke(data=db, **arguments)
        except Exception as error:
            result = f"Error: {error}"
        if result.startswith("Error"):
            raise dm.ToolError(result)
        return result

    return run, tool.get_info()


def as_task(number, task):
    calls = [{"name": action.name, "arguments": action.kwargs} for action in task.actions if action.name != "respond"]
    return {"id": str(number), "stages": [{"scenario": task.instruction, "calls": calls, "says": task.outputs}]}


@cache
def load(name):
    env = get_env(name, user_strategy="human", user_model="", task_split="test", task_index=0)
    return dm.ToolDomain(
        database=env.data,
        tools=[as_tool(tool) for tool in env.tools_map.values()],
        instructions=env.wiki,
        greeting="Hi! How can I help you today?",
        tasks=[as_task(number, task) for number, task in enumerate(env.tasks)],
    )


def __getattr__(name):
    """Load only the domain that is asked for."""
    if name not in ("airline", "retail"):
        raise AttributeError(name)
    return load(name)
