"""Running the workbench for an application: jobs, tiles, previews and preferences. No Qt."""
