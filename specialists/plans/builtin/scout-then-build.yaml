name: scout-then-build
steps:
  - id: scout
    kind: search
    brief: Find everything that someone needs to know to reach the goal.
    done_when: The files, symbols, tests, constraints and risks that the goal touches are listed.
  - id: build
    phase: implement
    kind: implementation
    needs: [scout]
    covers: true
    brief: Reach the goal. Then verify your own work.
    done_when: The goal is met, and every finding is acted on or has a reason why not.
