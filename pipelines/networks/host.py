"""What the process that runs the pipelines may do for them. On their own, they tune nothing."""


class Host:
    def keep_freed_memory(self, keep: bool) -> None:
        """Whether large freed blocks wait for the next tensor, which is faster but raises the peak."""

    def return_freed_memory(self) -> None:
        """Hand what is free back to the system."""


current = Host()
