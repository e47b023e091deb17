name: feature
runners: {plan: codex, implement: grok, verify: grok, review: codex}
steps:
  - id: plan
    phase: plan
    kind: planning
    brief: Plan how to reach the goal.
    done_when: The plan has ordered steps, and acceptance criteria that each name their check.
  - id: implement
    phase: implement
    kind: implementation
    needs: [plan]
    brief: Reach the goal, following the plan if there is one. Then verify your own work.
    done_when: Every acceptance criterion is met.
  - id: verify
    phase: verify
    kind: verification
    when: independent
    needs: [plan, implement]
    repairs: implement
    brief: Verify the change against the goal and its acceptance criteria. Run the checks yourself.
    done_when: Every criterion has a mark, with the command or the reason.
  - id: review
    phase: review
    kind: review
    needs: [plan, implement, verify]
    repairs: implement
    brief: Review the change for correctness and risk, and judge whether the evidence for it is credible.
    done_when: Every finding has a severity, and the verdict names the revision.
  - id: accept
    phase: accept
    by: coordinator
    needs: [implement, review]
    repairs: implement
    brief: Read the reports and the change, and decide whether the goal is met.
    done_when: The coordinator accepts the work.
